"""What is handed on shows no number that rests on too few people."""
