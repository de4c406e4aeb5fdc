import java.time.*;

public class Times {
    public static void main(String[] args) throws Exception {
        System.out.printf("%tF %<tT %s%n", new java.util.Date(), LocalDate.now());
        long began = System.nanoTime();
        Thread.sleep(3_601_500);
        System.out.printf("%tT %d%n", LocalDateTime.now(), (System.nanoTime() - began) / 1_000_000);
        long until = System.currentTimeMillis() / 1000 + 2;
        while (System.currentTimeMillis() / 1000 < until) {}
        System.out.println(Instant.now().getEpochSecond());
    }
}
