name: Ask a price
goal: What is the price of the brass pocket compass?
