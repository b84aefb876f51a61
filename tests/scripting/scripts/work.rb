# Does what its first argument names. The tests find lines by the comments at their ends.
require "zlib"

def cpu = Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID)

def burn(seconds)
  stop = cpu + seconds
  while cpu < stop
    i = 0
    i += 1 while i < 2000 # spins
  end
end

def compress
  block = Random.bytes(50_000)
  stop = cpu + 0.08
  Zlib.deflate(block) while cpu < stop
end

def rest = sleep(0.08)

def called_back = burn(0.08)

def in_child = burn(0.08)

# zlib gives each full buffer to the block.
def call_through_native
  Zlib::Inflate.new.inflate(Zlib.deflate("a" * 20_000)) { called_back; break }
end

def mixed
  call_through_native
  compress # calls
  rest
  Process.wait(fork { in_child; exit!(0) })
end

# Each method is freed or moved soon, so a later one is likely to get its address.
def generated
  (100...200).each do |i|
    maker = Object.new
    maker.instance_eval("def made_#{i} = burn(0.002)", "made_#{i}")
    maker.send("made_#{i}")
    i % 20 == 0 ? GC.compact : GC.start(full_mark: false)
  end
  exit!(0)
end

# The line table of a long method has several blocks. Each call rests on a line that 97 divides.
def long
  lines = (1..970).map { |line| line % 97 == 0 ? "pause" : "a = b + #{line}" }
  eval("def long_method(b = 1); #{lines.join("\n")}; end", binding, "long")
  long_method
end

def pause = sleep(0.01)

def recurse(depth) = depth > 0 ? recurse(depth - 1) : burn(0.08)

def deep = recurse(900)

def in_coroutine = burn(0.08)

def coroutine = Fiber.new { in_coroutine }.resume

def step(i) = (i * i) % 7

def hot
  i = 0
  step(i += 1) while i < 2000
end

# Compiled code calls native code, which calls compiled code.
def nest(depth) = depth > 0 ? [depth - 1].cycle(1) { |less| nest(less) } : hot

def compiled
  stop = cpu + 0.15
  nest(3) while cpu < stop
end

def take_job(queue) = queue.pop

def contend
  queue = Queue.new
  taker = Thread.new { take_job(queue) }
  burners = Array.new(2) do |i|
    Thread.new do
      Thread.current.name = "a long name for burner #{i}"
      burn(0.55)
    end
  end
  burners.each(&:join)
  queue << 1
  taker.join
end

def collect
  kept = Array.new(50_000) { [] }
  stop = cpu + 0.1
  GC.start while kept && cpu < stop
end

def allocate = Array.new(20) { "a" * (4 << 20) }

def crash
  allocate
  trap("ABRT", "SYSTEM_DEFAULT")
  Process.kill("ABRT", Process.pid)
  sleep
end

def has_jit = exit(defined?(RubyVM::YJIT) && RubyVM::YJIT.enabled? ? 0 : 1)

# Until its input ends.
def serve
  puts "ok"
  $stdout.flush
  burn(0.03) until IO.select([$stdin], nil, nil, 0.02)
end

send(ARGV[0])
