// Equal rounds of work under 100 different functions, for one second. Writes the milliseconds of each to a file.
'use strict';

function work() {
  const table = new Map();
  for (let number = 0; number < 300000; number++) table.set(number * 7919 % 10007, number);
  return table.size;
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
