# Bet on a wheel of fortune, until you stop or your coins are gone.
use strict;
use warnings;
use POSIX "strftime";

$| = 1;
my $coins = 10;
print strftime("The wheel opens at %H:%M:%S\n", localtime);
while ($coins) {
    print "You have $coins. Bet? ";
    chomp(my $bet = <STDIN> // "");
    last if $bet eq "";
    if ($bet !~ /^[0-9]+$/ || $bet < 1 || $bet > $coins) {
        print "Bet 1 to $coins, or nothing to stop.\n";
        next;
    }
    for (1 .. 2 + int rand 4) {
        print "tick ";
        sleep 1;
    }
    my $factor = (0, 0, 1, 2, 3)[rand 5];
    print "x$factor\n";
    $coins += $bet * ($factor - 1);
}
print "You leave with $coins at ", strftime("%H:%M:%S\n", localtime);
