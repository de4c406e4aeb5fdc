# Ruby's side of `seed` and `clock`. harness/run/determinism.py describes the cells.
require "rbconfig"

module SeedAndClock
  SEED, DRAWN, MODE, NOW, IS_CLOCK_USED, OWNER = *0..5
  SKIPS_SLEEPS = 1
  PATIENCE = 1000 # After so many readings or sleeps, the program is waiting in a loop.
  MASK = 2**64 - 1
  STATE = File.open(ENV.fetch("EML_HARNESS_STATE"), "r+b")
  LIBRARY = RbConfig::CONFIG["rubylibdir"]
  @readings = @sleeps = 0

  class << self
    attr_accessor :has_own_seed

    def [](index); STATE.pread(8, 8 * index).unpack1("q<") end
    def []=(index, value); STATE.pwrite([value].pack("q<"), 8 * index) end
    def library?; caller_locations(2, 1).first&.path&.start_with?(LIBRARY) end

    def draw
      mixed = (self[SEED] + (self[DRAWN] += 1) * 0x9E3779B97F4A7C15) & MASK
      mixed = (mixed ^ mixed >> 30) * 0xBF58476D1CE4E5B9 & MASK
      mixed = (mixed ^ mixed >> 27) * 0x94D049BB133111EB & MASK
      ((mixed ^ mixed >> 31) >> 11).fdiv(2**53)
    end

    def below(limit); (draw * limit).floor end

    # The block gives Ruby's own answer, which is kept where it is an error or nil.
    def within(limit)
      return if (own = yield).nil?
      return draw * (limit.is_a?(Float) ? limit : 1) if own.is_a?(Float) && !limit.is_a?(Range)
      return below(limit.to_int.abs) unless limit.is_a?(Range)
      span = limit.end - limit.begin
      limit.begin + (own.is_a?(Float) ? draw * span : below(span.to_i + (limit.exclude_end? ? 0 : 1)))
    end

    def constant?(seed)
      now = self[MODE].zero? ? Time.now.to_f : self[NOW] / 1e6
      !seed.nil? && [1, 1e3, 1e6, 1e9].none? { |scale| (seed / scale.to_f - now).abs < 2 }
    end

    def stream?(random); random == Random ? !has_own_seed : Generator::ON_STREAM.key?(random) end

    def read
      now = self[NOW]
      self[IS_CLOCK_USED] = 1
      self[NOW] = now + ((@readings += 1) <= PATIENCE ? 1 : 1000)
      Rational(now, 10**6)
    end

    def alone?
      self[MODE] == SKIPS_SLEEPS && self[OWNER] == Process.pid && Thread.list.one? &&
        Dir["/dev/fd/*"].none? { |each| File.socket?(each) } &&
        Dir["/proc/self/task/*/children"].all? { |each| File.read(each).empty? }
    end

    # The block waits for as long as it is told, and says whether that time ran out.
    def wait(seconds, may_skip)
      due = self[NOW] + (seconds * 10**6).round
      self[IS_CLOCK_USED] = 1 if may_skip
      seconds = (@sleeps += 1) <= PATIENCE ? 0 : [seconds, 0.001].min if may_skip && alone?
      self[NOW], @readings = due, 0 if yield(seconds) && due > self[NOW]
    end
  end

  module Draws
    def rand(*limit)
      return super if SeedAndClock.has_own_seed || SeedAndClock.library?
      is_whole = !equal?(Random) && limit[0].is_a?(Float) # Kernel's takes 2.5 for 2, and 0.5 for none.
      SeedAndClock.within(is_whole ? limit[0].to_i : limit[0]) { super }
    end

    def srand(*seed); super.tap { SeedAndClock.has_own_seed = SeedAndClock.constant?(seed[0]) } end
  end

  module Generator
    ON_STREAM = ObjectSpace::WeakMap.new

    def initialize(*seed)
      super
      ON_STREAM[self] = true unless SeedAndClock.constant?(seed[0])
    end

    def rand(*limit)
      return super if !ON_STREAM.key?(self) || SeedAndClock.library?
      SeedAndClock.within(limit[0]) { super }
    end
  end

  module Arrays
    def shuffle(random: Random); SeedAndClock.stream?(random) ? to_a.dup.shuffle!(random: random) : super end

    def shuffle!(random: Random)
      return super unless SeedAndClock.stream?(random)
      (size - 1).downto(1) do |last|
        place = SeedAndClock.below(last + 1)
        self[last], self[place] = self[place], self[last]
      end
      self
    end

    def sample(*count, random: Random)
      return super if !SeedAndClock.stream?(random) || empty? || SeedAndClock.library?
      return self[SeedAndClock.below(size)] if count.empty?
      items = to_a.dup
      super.map do
        place = SeedAndClock.below(items.size)
        items[place], items[-1] = items[-1], items[place]
        items.pop
      end
    end
  end

  module Sleep
    def sleep(*seconds)
      return super unless seconds[0].is_a?(Numeric) && (0...1e9).cover?(seconds[0])
      SeedAndClock.wait(seconds[0], true) { |real| super(real) }
      seconds[0].round
    end
  end

  module Select
    def select(read, write = nil, errors = nil, timeout = nil)
      return super unless timeout
      ready = nil
      SeedAndClock.wait(timeout, false) { (ready = super(read, write, errors, timeout)).nil? }
      ready
    end
  end

  module Now
    def now(**zone); at(SeedAndClock.read, **zone) end
    def new(*args, **zone); args.empty? ? now(**zone) : super end
  end

  module Dates
    def today(*); Time.now.to_date end
    def now(*); self <= DateTime ? Time.now.to_datetime : super end
  end

  # To load `date` here would hide a program's missing `require`.
  module Require
    def require(name)
      super.tap { [Date, DateTime].each { |cls| cls.singleton_class.prepend(Dates) } if defined?(DateTime) }
    end
  end

  module Monotonic
    UNITS = { second: 1, millisecond: 10**3, microsecond: 10**6, nanosecond: 10**9 }.freeze

    def clock_gettime(which, unit = :float_second)
      return super if SeedAndClock.library? # Its timeouts are real.
      now = SeedAndClock.read * UNITS.fetch(unit.to_s.delete_prefix("float_").to_sym)
      UNITS.key?(unit) ? now.to_i : now.to_f
    end
  end

  def self.change_kernel(changes)
    Kernel.singleton_class.prepend(changes)
    hidden = changes.dup
    hidden.send(:private, *changes.instance_methods)
    Object.include(hidden)
  end

  begin
    self[OWNER] = Process.pid if self[OWNER].zero? || !Process.kill(0, self[OWNER])
  rescue SystemCallError
    self[OWNER] = Process.pid
  end
  ENV["LD_PRELOAD"] = ENV["EML_HARNESS_PRELOAD"] if ENV["EML_HARNESS_PRELOAD"]
  if self[SEED] >= 0
    change_kernel(Draws)
    Random.singleton_class.prepend(Draws)
    Random.prepend(Generator)
    Array.prepend(Arrays)
  end
  unless self[MODE].zero?
    change_kernel(Sleep)
    IO.singleton_class.prepend(Select)
    Time.singleton_class.prepend(Now)
    Process.singleton_class.prepend(Monotonic)
    change_kernel(Require)
  end
end
