require "securerandom"
require "tmpdir"

puts "#{(rand * 2**53).to_i} #{rand(1..6)} #{%w[a b c d e].sample}"
Dir.mktmpdir + SecureRandom.hex
puts [*0..5].shuffle.join(" ")
puts [*[*0..99].sample(3), Random.new.rand(1000)].join(" ")
