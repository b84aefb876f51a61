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
  serve() {
    console.log('ok');
    const timer = setInterval(function tick() { burn(20); rest(20); }, 1);
    process.stdin.on('end', () => clearInterval(timer)).resume();
  },
};

works[workerData ?? process.argv[2]]();
