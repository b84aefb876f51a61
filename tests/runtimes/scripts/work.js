// Work for test-node-recording.c, which knows the numbers of the marked lines.
'use strict';
const { execFileSync } = require('child_process');
const vm = require('vm');
const { Worker, workerData } = require('worker_threads');
const zlib = require('zlib');

let sink = 1;

function cpuMs() {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

function step(x) {
  return Math.imul(x, x + 3) % 1000003; // Line 16
}

function spin() {
  for (let i = 0; i < 100000; i++) sink = step(sink + i); // Line 20
}

function burn(ms) {
  for (const end = cpuMs() + ms; cpuMs() < end; ) spin(); // Line 24
}

function compress() {
  const block = require('crypto').randomBytes(200000);
  for (const end = cpuMs() + 200; cpuMs() < end; ) zlib.deflateSync(block, { level: 9 });
}

function rest(ms) {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
}

function descend(depth) {
  return depth > 0 ? descend(depth - 1) + 1 : (burn(200), 0);
}

function collect() {
  const start = performance.now();
  gc();
  return performance.now() - start;
}

function compile() { return new vm.Script('var x = function () { return [1, 2, 3]; };'.repeat(60000)); }
function allocate() { return Array.from({ length: 50 }, () => Buffer.alloc(1e6)); }
function die() { process.abort(); }
function runEven(work) { for (const end = cpuMs() + 12; cpuMs() < end; ) work(); }
function runOdd(work) { for (const end = cpuMs() + 12; cpuMs() < end; ) work(); }

const works = {
  mixed() {
    [200].forEach(function größe(ms) { burn(ms); });
    compress();
    rest(300);
    for (const end = cpuMs() + 100; cpuMs() < end; ) /(a+)+b/.test('a'.repeat(18));
  },
  others() {
    execFileSync(process.execPath, [__filename, 'inChild']);
    new Worker(__filename, { workerData: 'inWorker' });
  },
  inChild() { burn(200); },
  inWorker() { burn(200); },
  hot() { burn(300); },
  deep() { descend(900); },
  // Each function is garbage when the next is made.
  generated() {
    for (let i = 1000; i < 1060; i++) {
      const name = `made_${i}`;
      vm.runInThisContext(`(function ${name}(work) { work(5); })`, { filename: name })(burn);
      gc();
    }
  },
  recompiled() {
    const optimize = new Function('f', '%PrepareFunctionForOptimization(f); f(); %OptimizeFunctionOnNextCall(f); f();');
    const forget = new Function('f', '%DeoptimizeFunction(f); %ClearFunctionFeedback(f);');
    let callee;
    function caller() { for (let i = 0; i < 100; i++) sink = callee(sink); }
    for (let i = 1000; i < 1030; i++) {
      const name = `made_${i}`;
      callee = vm.runInThisContext(`(function ${name}(x) { for (let k = 0; k < 200; k++) x = (x * 31 + k) | 0; return x; })`,
                                   { filename: name });
      new Function('f', '%PrepareFunctionForOptimization(f)')(callee);
      optimize(caller);
      (i % 2 === 0 ? runEven : runOdd)(caller);
      forget(caller);
      gc();
    }
  },
  pause() {
    const kept = Array.from({ length: 600000 }, (_, i) => ({ next: [i] }));
    for (let i = 0; i < 3; i++) {
      console.log(collect());
      rest(60);
    }
    compile();
    sink = kept.length;
  },
  crash() { die(allocate()); },
  serve() {
    console.log('ok');
    const timer = setInterval(function tick() { burn(20); rest(20); }, 1);
    process.stdin.on('end', () => clearInterval(timer)).resume();
  },
};

works[workerData ?? process.argv[2]]();
