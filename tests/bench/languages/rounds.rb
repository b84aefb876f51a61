# Equal rounds of work under 100 frames, for one second. Writes the milliseconds of each to a file.
def work = (0...60_000).to_h { |number| [(number * 7919 % 10_007).to_s, number] }.size
def descend(depth) = depth > 0 ? descend(depth - 1) + 1 : work
def now = Process.clock_gettime(Process::CLOCK_MONOTONIC, :float_millisecond)

times = [now]
while times.last - times.first < 1000
  descend(100)
  times << now
end
File.write(ARGV[0], times.each_cons(2).map { |start, finish| finish - start }.join(" "))
