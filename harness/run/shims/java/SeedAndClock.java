// Java's side of `seed` and `clock`. harness/run/determinism.py describes the cells.
//
// This agent points a program's calls of `Math.random` and the like at the methods of the same
// name below, as each of its classes is loaded. Java's own classes stay as they are.

import java.io.*;
import java.lang.instrument.*;
import java.nio.*;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.*;
import java.security.ProtectionDomain;
import java.time.*;
import java.util.*;

public class SeedAndClock implements ClassFileTransformer {
    static final int SEED = 0, DRAWN = 1, MODE = 2, NOW = 3, IS_CLOCK_USED = 4, OWNER = 5;
    static final int SKIPS_SLEEPS = 1;
    static final int PATIENCE = 1000; // After so many readings or sleeps, it is waiting in a loop.
    static final Set<String> CALLS = new HashSet<>();
    static LongBuffer cells;
    static int readings, sleeps, ownThreads;
    static long ownSockets;

    public static void premain(String unused, Instrumentation instrumentation) throws IOException {
        try (var file = new RandomAccessFile(System.getenv("EML_HARNESS_STATE"), "rw")) {
            var bytes = file.getChannel().map(FileChannel.MapMode.READ_WRITE, 0, file.length());
            cells = bytes.order(ByteOrder.LITTLE_ENDIAN).asLongBuffer();
        }
        if (cells.get(OWNER) == 0 || ProcessHandle.of(cells.get(OWNER)).isEmpty())
            cells.put(OWNER, ProcessHandle.current().pid());
        if (cells.get(SEED) >= 0) Collections.addAll(CALLS,
            "java/lang/Math.random()D", "java/util/Random.<init>()V",
            "java/util/Collections.shuffle(Ljava/util/List;)V");
        if (cells.get(MODE) != 0) Collections.addAll(CALLS,
            "java/lang/System.currentTimeMillis()J", "java/lang/System.nanoTime()J",
            "java/lang/Thread.sleep(J)V", "java/util/Date.<init>()V",
            "java/util/Calendar.getInstance()Ljava/util/Calendar;");
        if (cells.get(MODE) != 0)
            for (var name : List.of("Instant", "LocalDate", "LocalTime", "LocalDateTime", "ZonedDateTime"))
                CALLS.add("java/time/" + name + ".now()Ljava/time/" + name + ";");
        ownThreads = Thread.activeCount();
        ownSockets = sockets();
        instrumentation.addTransformer(new SeedAndClock());
    }

    public static synchronized double random() {
        cells.put(DRAWN, cells.get(DRAWN) + 1);
        long mixed = cells.get(SEED) + cells.get(DRAWN) * 0x9E3779B97F4A7C15L;
        mixed = (mixed ^ mixed >>> 30) * 0xBF58476D1CE4E5B9L;
        mixed = (mixed ^ mixed >>> 27) * 0x94D049BB133111EBL;
        return ((mixed ^ mixed >>> 31) >>> 11) * 0x1p-53;
    }

    public static class Generator extends Random {
        private boolean usesStream = true; // This runs after Random's constructor sets a seed.

        @Override public void setSeed(long seed) { super.setSeed(seed); usesStream = false; }
        @Override protected int next(int bits) { return usesStream ? (int) (long) (random() * (1L << bits)) : super.next(bits); }
        @Override public double nextDouble() { return usesStream ? random() : super.nextDouble(); }
        @Override public int nextInt(int limit) { return usesStream && limit > 0 ? (int) (random() * limit) : super.nextInt(limit); }
        public int nextInt(int from, int to) { return from + nextInt(to - from); }
    }

    public static Random newRandom() { return new Generator(); }
    public static void shuffle(List<?> items) { Collections.shuffle(items, new Generator()); }

    static synchronized long read() {
        long now = cells.get(NOW);
        cells.put(IS_CLOCK_USED, 1).put(NOW, now + (++readings <= PATIENCE ? 1 : 1000));
        return now;
    }

    public static long currentTimeMillis() { return read() / 1000; }
    public static long nanoTime() { return read() * 1000; }
    public static Date newDate() { return new Date(currentTimeMillis()); }
    public static Calendar getInstance() { return new Calendar.Builder().setInstant(newDate()).build(); }
    public static Instant nowInstant() { return Instant.EPOCH.plusNanos(nanoTime()); }
    public static ZonedDateTime nowZonedDateTime() { return nowInstant().atZone(ZoneId.systemDefault()); }
    public static LocalDateTime nowLocalDateTime() { return nowZonedDateTime().toLocalDateTime(); }
    public static LocalDate nowLocalDate() { return nowZonedDateTime().toLocalDate(); }
    public static LocalTime nowLocalTime() { return nowZonedDateTime().toLocalTime(); }

    public static void sleep(long millis) throws InterruptedException {
        long due = cells.put(IS_CLOCK_USED, 1).get(NOW) + 1000 * millis;
        var self = ProcessHandle.current();
        boolean isAlone = cells.get(MODE) == SKIPS_SLEEPS && cells.get(OWNER) == self.pid()
            && Thread.activeCount() <= ownThreads && sockets() <= ownSockets
            && self.children().findAny().isEmpty();
        Thread.sleep(isAlone && millis < 1e12 ? Math.min(millis, ++sleeps <= PATIENCE ? 0 : 1) : millis);
        synchronized (SeedAndClock.class) {
            if (due > cells.get(NOW)) { cells.put(NOW, due); readings = 0; }
        }
    }

    static long sockets() {
        long count = 0;
        for (var file : new File("/dev/fd").listFiles())
            try {
                if (Files.readSymbolicLink(file.toPath()).toString().startsWith("socket:")) count++;
            } catch (IOException closedSince) {}
        return count;
    }

    // Only the class's table of constants grows, and no instruction moves.
    @Override public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] file) {
        boolean isJavas = loader == null || name.startsWith("jdk/") || name.startsWith("com/sun/");
        if (isJavas || name.startsWith("SeedAndClock") || !seesUs(loader)) return null;
        var in = ByteBuffer.wrap(file.clone());
        int count = in.getChar(8), end = 10;
        int[] at = new int[count];
        for (int i = 1; i < count; i++) {
            int tag = file[at[i] = end];
            end += tag == 1 ? 3 + in.getChar(end + 1) : "...5599335555..435533".charAt(tag) - '0';
            if (tag == 5 || tag == 6) i++;
        }
        var added = ByteBuffer.allocate(4096);
        added.put((byte) 7).putChar((char) (count + 1));
        putText(added, "SeedAndClock");
        int next = count + 2;
        for (int i = 1; i < count; i++) {
            if (at[i] == 0 || file[at[i]] != 10) continue;
            int owner = in.getChar(at[i] + 1), member = at[in.getChar(at[i] + 3)];
            String cls = text(in, at[in.getChar(at[owner] + 1)]), simple = cls.replaceAll(".*/", "");
            String method = text(in, at[in.getChar(member + 1)]), type = text(in, at[in.getChar(member + 3)]);
            if (!CALLS.contains(cls + "." + method + type)) continue;
            boolean isNew = method.equals("<init>");
            putText(added, isNew ? "new" + simple : method.equals("now") ? "now" + simple : method);
            putText(added, isNew ? "()L" + cls + ";" : type);
            added.put((byte) 12).putChar((char) next).putChar((char) (next + 1));
            added.put((byte) 10).putChar((char) count).putChar((char) (next + 2));
            if (!isNew) in.putChar(at[i] + 1, (char) count).putChar(at[i] + 3, (char) (next + 2));
            // `new`, `dup` and `invokespecial` become `invokestatic` and four of `nop`.
            for (int p = end; isNew && p + 7 <= file.length; p++)
                if (in.getInt(p) == (0xBB000059 | owner << 8) && file[p + 4] == (byte) 0xB7 && in.getChar(p + 5) == i)
                    in.put(p, (byte) 0xB8).putChar(p + 1, (char) (next + 3)).putInt(p + 3, 0);
            next += 4;
        }
        byte[] changed = in.putChar(8, (char) next).array();
        return ByteBuffer.allocate(file.length + added.position())
            .put(changed, 0, end).put(added.flip()).put(changed, end, file.length - end).array();
    }

    static boolean seesUs(ClassLoader loader) {
        return loader != null && (loader == SeedAndClock.class.getClassLoader() || seesUs(loader.getParent()));
    }

    static String text(ByteBuffer in, int at) {
        return new String(in.array(), at + 3, in.getChar(at + 1), StandardCharsets.ISO_8859_1);
    }

    static void putText(ByteBuffer out, String text) {
        out.put((byte) 1).putChar((char) text.length()).put(text.getBytes(StandardCharsets.ISO_8859_1));
    }
}
