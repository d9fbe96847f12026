"""Ways in for users' servers, skills, tools and commands."""
