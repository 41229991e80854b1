"""Our similarity systems. They match two arguments token by token, with their topic taken out."""
