require_relative "lib/checkout"

p Tiers::ALL.sort, Checkout.total([])
p((0..5000).step(7).map { |points| Checkout.total([12_345, 67_890], points: points) })
