"""What a session, a turn, a tool run and a cost are, and every rule about them."""
