// It blocks in a read while the runtime's timers tick. When wrong, it reads once more at the end.
public class Greeter {
    public static void main(String[] args) {
        var lines = new java.util.Scanner(System.in);
        for (int round = 0; round < 2; round++) {
            System.out.print("name? ");
            System.out.printf("Hello, %s!%n", lines.nextLine());
        }
        if (System.getenv("WRONG") != null) lines.nextLine();
    }
}
