# Perl's side of `seed` and `clock`. harness/run/determinism.py describes the cells.
package SeedAndClock;
use strict;
no warnings;    # Or `perl -w` would show ours.

my ($SEED, $DRAWN, $MODE, $NOW, $IS_CLOCK_USED, $OWNER) = 0 .. 5;
my $SKIPS_SLEEPS = 1;
my $PATIENCE = 1000;    # After so many readings or sleeps, the program is waiting in a loop.
my ($state, $opener, $has_own_seed, $readings, $sleeps);

sub at {
    # A forked child would share the file's position.
    open $state, "+<:raw", $ENV{EML_HARNESS_STATE} or die "$!" if $opener != $$;
    $opener = $$;
    sysseek $state, 8 * shift, 0;
    return $state;
}
sub get { local $!; sysread at(shift), my $bytes, 8; unpack "q<", $bytes }
sub set { local $!; syswrite at($_[0]), pack "q<", $_[1] }

sub draw {
    set($DRAWN, my $drawn = get($DRAWN) + 1);
    my $mixed = do { use integer; get($SEED) + $drawn * -0x61C8864680B583EB };
    for ([30, -0x40A7B892E31B1A47], [27, -0x6B2FB644ECCEEE15]) {
        my $folded = $mixed ^ $mixed >> $_->[0];
        $mixed = do { use integer; $folded * $_->[1] };
    }
    return (($mixed ^ $mixed >> 31) >> 11) / 2**53;
}

sub fraction { $has_own_seed || caller(1) eq "File::Temp" ? CORE::rand() : draw() }

sub use_stream {
    *CORE::GLOBAL::rand = sub (;$) { fraction() * (0 + $_[0] || 1) };
    *CORE::GLOBAL::srand = sub (;$) {
        my $now = get($MODE) ? int(get($NOW) / 1e6) : CORE::time;
        my @times = ($now, $now ^ $$, $now + $$, $now | $$, $now ^ ($$ + ($$ << 15)));
        $has_own_seed = defined $_[0] && !grep { abs($_[0] - $_) < 2 } @times;
        defined $_[0] ? CORE::srand($_[0]) : CORE::srand();
    };
    require List::Util;
    my ($shuffle, $sample) = (\&List::Util::shuffle, \&List::Util::sample);
    local $^W;
    *List::Util::shuffle = sub (@) {
        goto &$shuffle if $has_own_seed;
        my @items = @_;
        for my $last (reverse 1 .. $#items) {
            my $place = int(draw() * ($last + 1));
            @items[$last, $place] = @items[$place, $last];
        }
        return wantarray ? @items : $items[-1];
    };
    *List::Util::sample = sub ($@) {
        goto &$sample if $has_own_seed;
        my ($count, @items, @chosen) = @_;
        while (@items && @chosen < $count) {
            push @chosen, $items[my $place = int(draw() * @items)];
            $items[$place] = $items[-1];
            pop @items;
        }
        return wantarray ? @chosen : $chosen[-1];
    };
}

sub now {
    my $now = get($NOW);
    set($IS_CLOCK_USED, 1);
    set($NOW, $now + (++$readings <= $PATIENCE ? 1 : 1000));
    return $now;
}

sub is_alone {
    local ($!, $_);
    return 0 if get($MODE) != $SKIPS_SLEEPS || get($OWNER) != $$ || $SIG{ALRM} || $INC{"threads.pm"};
    opendir my $descriptors, "/dev/fd" or return 0;
    return 0 if grep { -S "/dev/fd/$_" } readdir $descriptors;
    open my $children, "<", "/proc/$$/task/$$/children" or return 1;
    return !sysread $children, my $first, 1;
}

sub pass {
    my ($began, $seconds) = @_;
    my $due = $began + int($seconds * 1e6 + 0.5);
    set($NOW, $due), $readings = 0 if $due > get($NOW);
    return $seconds;
}

sub pause {
    my ($seconds, $began) = (shift, get($NOW));
    set($IS_CLOCK_USED, 1);
    my $real = !is_alone() ? $seconds : ++$sleeps <= $PATIENCE ? 0 : 0.001;
    my (undef, $left) = CORE::select(undef, undef, undef, $real);
    return pass($began, $seconds - $left);
}

sub use_clock {
    $^T = int(get($NOW) / 1e6);
    *CORE::GLOBAL::time = sub () { int(now() / 1e6) };
    *CORE::GLOBAL::localtime = sub (;$) { CORE::localtime(@_ ? $_[0] : int(now() / 1e6)) };
    *CORE::GLOBAL::gmtime = sub (;$) { CORE::gmtime(@_ ? $_[0] : int(now() / 1e6)) };
    *CORE::GLOBAL::sleep = sub (;$) { @_ ? int pause(int $_[0]) : CORE::sleep() };
    *CORE::GLOBAL::select = sub (;*$$$) {
        return CORE::select() if !@_;
        return CORE::select(Symbol::qualify_to_ref($_[0], scalar caller)) if @_ == 1;
        my $began = get($NOW);
        my $is_sleep = $_[3] && !grep { defined } @_[0 .. 2];
        pause($_[3]) if $is_sleep;
        my @outcome = CORE::select($_[0], $_[1], $_[2], $is_sleep ? 0 : $_[3]);
        pass($began, $_[3]) if !$outcome[0];
        return wantarray ? @outcome : $outcome[0];
    };
    require Symbol;
    local ($@, $^W);
    eval { require Time::HiRes } or return;
    *Time::HiRes::time = sub () { now() / 1e6 };
    *Time::HiRes::clock_gettime = sub (;$) { now() / 1e6 };
    *Time::HiRes::gettimeofday = sub () {
        my $now = now();
        wantarray ? (int($now / 1e6), $now % 1e6) : $now / 1e6;
    };
    *Time::HiRes::sleep = sub (;@) { @_ ? pause($_[0]) : CORE::sleep() };
    *Time::HiRes::usleep = sub ($) { 1e6 * pause($_[0] / 1e6) };
    *Time::HiRes::nanosleep = sub ($) { 1e9 * pause($_[0] / 1e9) };
}

set($OWNER, $$) unless get($OWNER) && kill 0, get($OWNER);
$ENV{LD_PRELOAD} = $ENV{EML_HARNESS_PRELOAD} if $ENV{EML_HARNESS_PRELOAD};
use_stream() if get($SEED) >= 0;
use_clock() if get($MODE);
$! = 0;    # `die` takes its exit status from this.
1;
