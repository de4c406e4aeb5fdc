require "date"

puts "#{Time.now.strftime("%F %T")} #{Date.today}"
began = Process.clock_gettime(Process::CLOCK_MONOTONIC, :millisecond)
sleep 3600
Kernel.sleep 1.5
puts "#{Time.new.strftime("%T")} #{Process.clock_gettime(Process::CLOCK_MONOTONIC, :millisecond) - began}"
last = Time.now.to_i + 2
nil while Time.now.to_i < last
puts Time.now.to_i
