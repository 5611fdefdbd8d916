"""Where issues come from and work goes: GitHub, or plain local git."""
