<?php
// Equal rounds of work under 100 frames, for one second. Writes the milliseconds of each to a file.
function work(): int {
    $table = [];
    for ($number = 0; $number < 300000; $number++)
        $table["k" . $number * 7919 % 10007] = $number;
    return count($table);
}

function descend(int $depth): int { return $depth > 0 ? descend($depth - 1) + 1 : work(); }

$times = [];
for ($first = $start = hrtime(true); $start - $first < 1e9; $start = $end) {
    descend(100);
    $end = hrtime(true);
    $times[] = ($end - $start) / 1e6;
}
file_put_contents($argv[1], implode(" ", $times));
