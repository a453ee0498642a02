"""Where metrics meet methods: the design picks the test, and the family sets the level."""
