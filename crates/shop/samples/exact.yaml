name: Fill a cart, step by step
steps:
  - {do: click, role: button, name: Add to cart, near: Yellow galley mug}
  - {do: type, name: Search the shop, text: compass}
  - {do: click, role: option, name: Brass pocket compass}
  - {do: click, role: button, name: Add to cart}
assertions:
  - textContains: $82.00
