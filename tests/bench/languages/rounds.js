// Equal rounds of work under 100 different functions, for one second. Writes the milliseconds of each to a file.
'use strict';

const table = new Int32Array(10007);

// It is short, so that every run optimizes it in the same way.
function fill(first) {
  for (let number = first; number < first + 1000; number++) table[number % 10007 * 7919 % 10007] = number;
}

function work() {
  for (let first = 0; first < 2000000; first += 1000) fill(first);
  return table[0];
}

let descend = work;
for (let depth = 0; depth < 100; depth++)
  descend = new Function('next', `return function level${depth}() { return next() + 1; }`)(descend);

const times = [performance.now()];
while (times.at(-1) - times[0] < 1000) {
  descend();
  descend();
  times.push(performance.now());
}
require('fs').writeFileSync(process.argv[2], times.slice(1).map((end, i) => end - times[i]).join(' '));
