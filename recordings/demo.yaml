# The README's demo. `make demo` runs it against a new shop server, whose URL replaces `url`.
name: Order a kettle, in plain words
url: http://127.0.0.1:8080/
steps:
  - {do: goal, goal: 'Type "kettle" into the search box and click "Blue enamel kettle".'}
  - {do: goal, goal: 'Click Add to cart, then click Checkout.'}
  - {do: goal, goal: 'Sign in with the email and the password.'}
  - {do: goal, goal: 'Type "12 Quay Street" into Street and "Falmouth" into City, tick gift wrap and click Place order.'}
inputs:
  - {name: Email, text: demo@example.com}
  - {name: Password, secret: password}
assertions:
  - textContains: has been placed
