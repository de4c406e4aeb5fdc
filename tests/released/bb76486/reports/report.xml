<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="eml-harness" tests="22" failures="0" errors="0" time="2.133">
  <testsuite name="greet" tests="8" failures="0" errors="0" skipped="2" time="1.000">
    <testcase classname="greet" name="ann[interp]" time="0.061" />
    <testcase classname="greet" name="ann[cpython]" time="0.087" />
    <testcase classname="greet" name="ann[reference]" time="0.062" />
    <testcase classname="greet" name="ann[loud]" time="0.023">
      <skipped message="known: it shouts&#10;normalized: text that matches  +">KNOWN greet/ann: it shouts
  loud: known
    first difference at byte 12 (line 2, column 2), after typed line 1, "Ann"
    --- recording (sessions/greet/ann.screen), with excused text as printed
    +++ loud
         1 | name?  Ann
    -    2 | Hello, Ann!
              ^^^^
    +    2 | HELLO, Ann!
              ^^^^</skipped>
      <system-out>known: it shouts
normalized: text that matches  +</system-out>
    </testcase>
    <testcase classname="greet" name="nobody[interp]" time="0.327" />
    <testcase classname="greet" name="nobody[cpython]" time="0.382" />
    <testcase classname="greet" name="nobody[reference]" time="0.050" />
    <testcase classname="greet" name="nobody[loud]" time="0.008">
      <skipped message="known: it shouts, and fails&#10;normalized: text that matches  +">KNOWN greet/nobody: it shouts, and fails
  loud: known
    first difference at byte 9 (line 2, column 2), after typed line 1, ""
    --- recording (sessions/greet/nobody.screen), with excused text as printed
    +++ loud
         1 | name?  
    -    2 | Hello, whoever you are.
              ^^^^^^^^^^^^^^^^^^^^^^
    +    2 | HELLO, !
              ^^^^^^^
    exit status: recorded 0, got 3
    its last output: "HELLO, !"</skipped>
      <system-out>known: it shouts, and fails
normalized: text that matches  +</system-out>
    </testcase>
  </testsuite>
  <testsuite name="keys" tests="3" failures="0" errors="0" skipped="0" time="0.240">
    <testcase classname="keys" name="cbreak[reference]" time="0.080" />
    <testcase classname="keys" name="interrupt[reference]" time="0.059">
      <system-err>left the terminal with echo off and in raw mode</system-err>
    </testcase>
    <testcase classname="keys" name="raw[reference]" time="0.101" />
  </testsuite>
  <testsuite name="login" tests="1" failures="0" errors="0" skipped="0" time="0.065">
    <testcase classname="login" name="right[reference]" time="0.065" />
  </testsuite>
  <testsuite name="notes" tests="9" failures="0" errors="0" skipped="0" time="0.820">
    <testcase classname="notes" name="add[interp]" time="0.106">
      <system-out>redacted: text that matches process \d+</system-out>
    </testcase>
    <testcase classname="notes" name="add[cpython]" time="0.084">
      <system-out>redacted: text that matches process \d+</system-out>
    </testcase>
    <testcase classname="notes" name="add[reference]" time="0.049">
      <system-out>redacted: text that matches process \d+</system-out>
    </testcase>
    <testcase classname="notes" name="more[interp]" time="0.173">
      <system-out>redacted: text that matches process \d+</system-out>
    </testcase>
    <testcase classname="notes" name="more[cpython]" time="0.055">
      <system-out>redacted: text that matches process \d+</system-out>
    </testcase>
    <testcase classname="notes" name="more[reference]" time="0.043">
      <system-out>redacted: text that matches process \d+</system-out>
    </testcase>
    <testcase classname="notes" name="no-after[interp]" time="0.134">
      <system-out>redacted: text that matches process \d+</system-out>
      <system-err>left 3 files (archive/jam/, notes.lock, notes.txt), not compared, as the case has no .after folder</system-err>
    </testcase>
    <testcase classname="notes" name="no-after[cpython]" time="0.090">
      <system-out>redacted: text that matches process \d+</system-out>
      <system-err>left 3 files (archive/jam/, notes.lock, notes.txt), not compared, as the case has no .after folder</system-err>
    </testcase>
    <testcase classname="notes" name="no-after[reference]" time="0.086">
      <system-out>redacted: text that matches process \d+</system-out>
      <system-err>left 3 files (archive/jam/, notes.lock, notes.txt), not compared, as the case has no .after folder</system-err>
    </testcase>
  </testsuite>
  <testsuite name="script" tests="1" failures="0" errors="0" skipped="0" time="0.008">
    <testcase classname="script" name="first[built]" time="0.008" />
  </testsuite>
  <testsuite name="warnings" tests="0" failures="0" errors="0" skipped="0" time="0.000">
    <system-err>keys/interrupt under reference left the terminal with echo off and in raw mode
notes/no-after under interp left 3 files (archive/jam/, notes.lock, notes.txt), not compared, as the case has no .after folder
notes/no-after under cpython left 3 files (archive/jam/, notes.lock, notes.txt), not compared, as the case has no .after folder
notes/no-after under reference left 3 files (archive/jam/, notes.lock, notes.txt), not compared, as the case has no .after folder</system-err>
  </testsuite>
</testsuites>
