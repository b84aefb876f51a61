import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;

/** Equal rounds of work under 100 frames, for one second. Writes the milliseconds of each to a file. */
public class Rounds {
    static int work() {
        HashMap<Integer, Integer> table = new HashMap<>();
        for (int number = 0; number < 1_000_000; number++)
            table.put(number % 10007 * 7919 % 10007, number & 63);
        return table.size();
    }

    static int descend(int depth) { return depth > 0 ? descend(depth - 1) + 1 : work(); }

    public static void main(String[] args) throws Exception {
        StringBuilder times = new StringBuilder();
        for (long first = System.nanoTime(), start = first; start - first < 1_000_000_000;) {
            descend(100);
            long end = System.nanoTime();
            times.append((end - start) / 1e6).append(' ');
            start = end;
        }
        Files.writeString(Path.of(args[0]), times);
    }
}
