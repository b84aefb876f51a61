# Equal rounds of work under 100 frames, for one second. Writes the milliseconds of each to a file.
use v5.36;
no warnings "recursion";
use Time::HiRes qw(time);

sub work () { my %table; $table{$_ * 7919 % 10007} = $_ for 1 .. 150_000; scalar keys %table }
sub descend ($depth) { $depth > 0 ? descend($depth - 1) + 1 : work() }

my @times = (time);
while ($times[-1] - $times[0] < 1) {
    descend(100);
    push @times, time;
}
open my $file, ">", $ARGV[0] or die $!;
say $file join " ", map { ($times[$_] - $times[$_ - 1]) * 1000 } 1 .. $#times;
