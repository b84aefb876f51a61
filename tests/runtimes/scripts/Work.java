import java.io.InputStream;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.nio.charset.StandardCharsets;
import java.util.Random;
import java.util.zip.Deflater;

/** Work of known kinds, measured in CPU time. The first argument chooses it. The test knows some line numbers. */
public class Work {
    static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
    static int sink = 1;

    static long cpuMs() { return THREADS.getCurrentThreadCpuTime() / 1_000_000; }
    static void spin() { for (long i = 0; i < 20_000; i++) sink = sink * 31 + (int) i; }
    static void burn(int ms) { for (long end = cpuMs() + ms; cpuMs() < end;) spin(); }
    static void rest() throws InterruptedException { Thread.sleep(150); }

    static void compress() {
        byte[] input = new byte[1 << 18], output = new byte[1 << 19];
        new Random(1).nextBytes(input);
        for (long end = cpuMs() + 150; cpuMs() < end;) {
            Deflater deflater = new Deflater();
            deflater.setInput(input);
            deflater.finish();
            deflater.deflate(output);
            deflater.end();
        }
    }

    static void mixed() throws InterruptedException {
        Thread worker = new Thread(() -> burn(200), "a long name for a worker \u03bb");
        worker.start();
        worker.join();
        compress();
        rest();
        Object[] list = null;
        for (int i = 0; i < 300_000; i++)
            list = new Object[] { list };
        for (int i = 0; i < 10; i++)
            System.gc();
        sink += list.length;
    }

    public static class Made_000 implements Runnable {
        public void run() { for (int i = 0; i < 50_000; i++) Work.count(i); }
    }

    public static void count(int i) { for (int k = 0; k < 50; k++) sink = sink * 31 + i; }

    /** Each class is unloaded before the next, which takes its place in memory. */
    static void generated() throws Exception {
        String template;
        try (InputStream stream = Work.class.getResourceAsStream("Work$Made_000.class")) {
            template = new String(stream.readAllBytes(), StandardCharsets.ISO_8859_1);
        }
        for (int i = 100; i < 140; i++) {
            byte[] code = template.replace("Made_000", "Made_" + i).getBytes(StandardCharsets.ISO_8859_1);
            // A method that is first read just after a collection has no name, so both callers run before any.
            boolean warmsUp = i < 102;
            int ms = warmsUp || i % 5 == 0 || i == 102 ? 50 : 4;
            if (i % 2 == 0)
                runEven(code, ms);
            else
                runOdd(code, ms);
            if (!warmsUp)
                System.gc();
        }
    }

    static void runEven(byte[] code, int ms) throws Exception { runOnce(code, ms); }
    static void runOdd(byte[] code, int ms) throws Exception { runOnce(code, ms); }

    static void runOnce(byte[] code, int ms) throws Exception {
        Class<?> made = new ClassLoader() {
            Class<?> define() { return defineClass(null, code, 0, code.length); }
        }.define();
        Runnable work = (Runnable) made.getConstructor().newInstance();
        for (long end = cpuMs() + ms; cpuMs() < end;)
            work.run();
    }

    static void pause() throws InterruptedException {
        Object[] list = null;
        for (int i = 0; i < 500_000; i++)
            list = new Object[] { list };
        for (int i = 0; i < 3; i++) {
            long start = System.nanoTime();
            System.gc();
            System.out.println((System.nanoTime() - start) / 1e6);
            Thread.sleep(60);
        }
        sink += list.length;
    }

    static volatile boolean isHeld;

    static synchronized void hold() { isHeld = true; burn(200); }
    static synchronized void enter() { sink++; }

    static void contend() throws InterruptedException {
        Thread holder = new Thread(() -> { hold(); burn(100); }, "holder");
        holder.start();
        while (!isHeld)
            Thread.sleep(1);
        enter();
        holder.join();
    }

    static void crash() throws Exception {
        java.lang.reflect.Field field = Class.forName("sun.misc.Unsafe").getDeclaredField("theUnsafe");
        field.setAccessible(true);
        for (int i = 0; i < 50; i++)
            java.nio.ByteBuffer.allocateDirect(1_000_000);
        field.getType().getMethod("putAddress", long.class, long.class).invoke(field.get(null), 8, 1);
    }

    static void serve() throws Exception {
        Thread worker = new Thread(() -> { while (true) burn(100); });
        worker.setDaemon(true);
        worker.start();
        System.out.println("ok");
        System.in.read();
    }

    public static void main(String[] args) throws Exception {
        switch (args[0]) {
            case "mixed" -> mixed();
            case "burn" -> burn(250);
            case "generated" -> generated();
            case "pause" -> pause();
            case "contend" -> contend();
            case "contendLater" -> { System.out.println("ok"); System.in.read(); contend(); }
            case "crash" -> crash();
            default -> serve();
        }
    }
}
