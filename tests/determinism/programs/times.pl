#!/usr/bin/perl -w
use strict;
use POSIX "strftime";
use Time::HiRes "usleep";

select STDOUT;
print strftime("%F %T ", localtime), strftime("%F\n", gmtime time);
my $began = Time::HiRes::time;
sleep 3600;
usleep 500_000;
select undef, undef, undef, 1;
printf "%s %d\n", strftime("%T", localtime), (Time::HiRes::time - $began) * 1000;
my $until = time + 2;
1 while time < $until;
print time, "\n";
