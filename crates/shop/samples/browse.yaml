name: Find a lantern
goal: Click Next, open the green storm lantern and add it to the cart.
assertions:
  - textContains: Green storm lantern was added
