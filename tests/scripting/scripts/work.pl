# Does what its first argument names. The tests find lines by the comments at their ends.
use strict;
use warnings;
use Compress::Raw::Zlib;
use List::Util qw(first);
use Time::HiRes qw(clock_gettime CLOCK_THREAD_CPUTIME_ID);

sub cpu { clock_gettime(CLOCK_THREAD_CPUTIME_ID) }

sub burn {
    my $stop = cpu() + shift;
    while (cpu() < $stop) {
        for (my $i = 0; $i < 2000; $i++) { my $square = $i * $i } # spins
    }
}

sub compress {
    my $block = pack "C*", map { rand 256 } 1 .. 50_000;
    my $stop = cpu() + 0.08;
    Compress::Raw::Zlib::Deflate->new->deflate($block, my $packed) while cpu() < $stop;
}

sub rest { select undef, undef, undef, 0.08 }

sub Worker::called_back { burn(0.08) }

sub in_child { burn(0.08) }

# The eval runs in a loop of its own, within that of the sort block.
sub call_through_native {
    my @sorted = sort { eval { first { Worker::called_back() } 1 }; 0 } 1, 2;
}

sub mixed {
    call_through_native();
    compress(); # calls
    rest();
    if (fork == 0) {
        in_child();
        exit 0;
    }
    wait;
}

# Each sub is freed at once, so the next is likely to get its address.
sub generated {
    for my $i (100 .. 199) {
        eval qq{#line 1 "made_$i"\nsub made_$i { burn(0.002) } made_$i(); 1} or die $@;
        delete $::{"made_$i"};
    }
}

sub recurse {
    no warnings "recursion";
    $_[0] > 0 ? recurse($_[0] - 1) : burn(0.08);
}

sub deep { recurse(900) }

sub in_thread { burn(0.08) }

sub threaded {
    require threads;
    threads->create(\&in_thread)->join;
}

sub has_threads { exit !eval { require threads } }

sub allocate { [map { "a" x ($_ + (4 << 20)) } 1 .. 20] }

sub crash {
    my $kept = allocate();
    unpack "p", pack "Q", 8;
}

# Until its input ends.
sub serve {
    syswrite STDOUT, "ok\n";
    burn(0.03) until select my $read = "\1", undef, undef, 0.02;
}

main->can($ARGV[0])->();
