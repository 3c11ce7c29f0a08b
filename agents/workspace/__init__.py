"""The global workspace: coalitions compete, and the winner is broadcast."""
