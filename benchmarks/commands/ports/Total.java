import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;

/** Adds up the numbers that are typed. */
public class Total {
    public static void main(String[] arguments) throws IOException {
        BufferedReader lines = new BufferedReader(new InputStreamReader(System.in));
        long total = 0;
        System.out.print("n> ");
        for (String line = lines.readLine(); line != null; line = lines.readLine()) {
            if (line.matches("[0-9]{1,6}")) {
                total += Long.parseLong(line);
                System.out.println("total " + total);
            } else if (line.equals("zero")) {
                total = 0;
            } else {
                System.out.println("what?");
            }
            System.out.print("n> ");
        }
    }
}
