root: true
env: {browser: true, es6: true}
parserOptions: {ecmaVersion: 2019}
extends: eslint:recommended
rules:
  eqeqeq: error
  no-var: error
  prefer-const: error
  no-shadow: error
  no-eval: error
  semi: error
  indent: [error, 2]
  max-len: [error, 120]
  no-restricted-properties: [error, {property: innerHTML}, {property: outerHTML}, {property: insertAdjacentHTML}]
