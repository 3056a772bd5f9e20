"""The formula proposes, and the lock holds. Each module corrects the proposal of one step."""
