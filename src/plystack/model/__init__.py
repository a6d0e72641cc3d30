"""A trained model as plain arrays, and everything that predicts from them."""
