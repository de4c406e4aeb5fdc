import java.util.*;

public class Draws {
    public static void main(String[] args) throws Exception {
        Random random = new Random();
        long first = (long) (Math.random() * 0x1p53);
        System.out.println(first + " " + (random.nextInt(6) + 1) + " " + "abcde".charAt(random.nextInt(5)));
        java.io.File.createTempFile("name", "");
        new Random(42).nextInt();
        var cards = Arrays.asList("0", "1", "2", "3", "4", "5");
        Collections.shuffle(cards);
        System.out.println(String.join(" ", cards));
        System.out.printf("%d %d %d %d%n", random.nextInt(100), random.nextInt(99), random.nextInt(98), new Random().nextInt(1000));
    }
}
