#!/usr/bin/perl -w
use strict;
use File::Temp;
use List::Util qw(sample shuffle);

srand(time);
printf "%d %d %s\n", rand() * 2**53, int(rand 6) + 1, ("a" .. "e")[rand 5];
File::Temp->new;
print join(" ", shuffle 0 .. 5), "\n";
print join(" ", sample(3, 0 .. 99), int rand 1000), "\n";
