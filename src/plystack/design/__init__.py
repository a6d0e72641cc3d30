"""The model turned round: recipes that meet a specification, and the tests worth running next."""
