"""Real ports in other languages, in a suite that has no EML."""

import pytest

from tests.scaffolding import needs

PORTS = {
    "sh": (
        "main.sh",
        """\
total=$1
while printf 'n? ' && read -r line && [ "$line" != q ]; do total=$((total + line)); done
echo "$UNIT $total"
exit 3
""",
    ),
    "node": (
        "main.js",
        """\
let total = Number(process.argv[2]);
const lines = require("readline").createInterface({ input: process.stdin, terminal: false });
process.stdout.write("n? ");
lines.on("line", (line) => {
  if (line === "q") {
    console.log(`${process.env.UNIT} ${total}`);
    process.exit(3);
  }
  total += Number(line);
  process.stdout.write("n? ");
});
""",
    ),
    "java": (
        "Main.java",
        """\
public class Main {
    public static void main(String[] args) {
        int total = Integer.parseInt(args[0]);
        var lines = new java.util.Scanner(System.in);
        while (true) {
            System.out.print("n? ");
            String line = lines.nextLine();
            if (line.equals("q")) break;
            total += Integer.parseInt(line);
        }
        System.out.println(System.getenv("UNIT") + " " + total);
        System.exit(3);
    }
}
""",
    ),
}


@pytest.mark.parametrize("tool", [pytest.param(tool, marks=needs(tool)) for tool in PORTS])
def test_a_port_is_recorded_checked_and_caught(suite, tool):
    name, source = PORTS[tool]
    file = f"{{suite}}/ports/{{program}}/{name}"
    keys = f"command = {[tool, file]}"
    if tool == "java":  # Or every run would compile it.
        build = ["javac", "-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", "-d", ".", file]
        keys = f"build = {build}\ncommand = ['java', '-cp', '{{build}}', 'Main']"
    config = f"[implementations.{tool}]\n{keys}\nprograms = ['add']"
    suite.write({f"ports/add/{name}": source, "conformance.toml": config})

    words = ["--env", "UNIT=kg", "--timeout", "120", "10"]
    ran = suite.run("record", "add/sum", *words, typed=b"1\n2\nq\n")
    assert ran.status == 0, ran.out + ran.err
    assert suite.read("sessions/add/sum.screen") == b"n? 1\nn? 2\nn? q\nkg 13\n"

    suite.replace("sessions/add/sum.toml", b'"10"', b'"11"')
    result = suite.check().result(tool)
    assert (result["verdict"], result["divergence"]["offset"]) == ("diverged", 19)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("no-such-tool", "no-such-tool was not found"),
        ("{suite}/conformance.toml", "conformance.toml was not found, or is not executable"),
        ("{suite}/script", "script: the interpreter that its #! line names was not found"),
    ],
)
def test_a_command_that_cannot_start_is_named(greet, command, cause):
    config = f'implementations.x.command = ["{command}"]'
    greet.write({"conformance.toml": config, "script": "#!/no/such/shell\n"})
    (greet.root / "script").chmod(0o755)
    checked = greet.check("--impl", "x")
    assert (checked.status, checked.result("x")["verdict"]) == (1, "error")
    assert cause in checked.out
