strategy: none
