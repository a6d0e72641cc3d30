"""The HTTP API and the web page, given a source of Predictors."""
