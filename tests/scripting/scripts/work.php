<?php
// Does what its first argument names. The tests find lines by the comments at their ends.

function cpu()
{
    $used = getrusage();
    return $used["ru_utime.tv_sec"] + $used["ru_stime.tv_sec"]
        + ($used["ru_utime.tv_usec"] + $used["ru_stime.tv_usec"]) / 1e6;
}

function burn($seconds)
{
    $stop = cpu() + $seconds;
    while (cpu() < $stop) {
        for ($i = 0; $i < 20000; $i++); // spins
    }
}

function compress()
{
    $block = random_bytes(50000);
    for ($stop = cpu() + 0.08; cpu() < $stop;) {
        function_exists("gzcompress") ? gzcompress($block) : md5($block);
    }
}

function rest()
{
    usleep(80000);
}

class Worker
{
    public static function called_back()
    {
        burn(0.08);
    }
}

function in_child()
{
    burn(0.08);
}

function call_through_native()
{
    array_map(fn () => Worker::called_back(), [1]);
}

function mixed()
{
    call_through_native();
    compress(); // calls
    rest();
    passthru(PHP_BINARY . " -n " . escapeshellarg(__FILE__) . " in_child");
}

// Each file's closure is freed at once, so the next is likely to get its address.
function generated()
{
    mkdir($folder = sys_get_temp_dir() . "/made-" . getmypid());
    for ($i = 100; $i < 200; $i++) {
        file_put_contents("$folder/made_$i", "<?php (fn () => burn(0.002))();");
        include "$folder/made_$i";
        unlink("$folder/made_$i");
    }
    rmdir($folder);
}

function recurse($depth)
{
    $depth > 0 ? recurse($depth - 1) : burn(0.08);
}

function deep()
{
    recurse(900);
}

function in_coroutine()
{
    burn(0.08);
    yield 1;
}

function coroutine()
{
    $run = fn () => iterator_to_array(in_coroutine());
    class_exists("Fiber") ? (new Fiber($run))->start() : $run();
}

function hot()
{
    for ($i = $sum = 0; $i < 200000; $i++) {
        $sum += $i * $i % 7;
    }
    return $sum;
}

function compiled()
{
    for ($stop = cpu() + 0.15; cpu() < $stop;) {
        hot();
    }
}

function search()
{
    $text = str_repeat("ab", 5000);
    for ($stop = cpu() + 0.08; cpu() < $stop;) {
        preg_match("/(a|b){1,9}[cd]/", $text);
    }
}

function collect()
{
    for ($root = new stdClass(), $i = 0; $i < 50000; $i++) {
        $root->children[] = (object) ["parent" => $root];
    }
    for ($stop = cpu() + 0.1; cpu() < $stop; gc_collect_cycles()) {
        $alias = $root;
        unset($alias);
    }
}

function allocate()
{
    return array_map(fn ($i) => str_repeat("a", $i + (4 << 20)), range(1, 20));
}

function crash()
{
    $kept = allocate();
    exec("kill -ABRT " . getmypid());
}

function has_jit()
{
    exit(function_exists("opcache_get_status") && (opcache_get_status()["jit"]["on"] ?? false) ? 0 : 1);
}

// Until its input ends.
function serve()
{
    echo "ok\n";
    for ($none = null, $read = [STDIN]; !stream_select($read, $none, $none, 0, 20000); $read = [STDIN]) {
        burn(0.03);
    }
}

$argv[1]();
