"""How a message reaches its chat: styled, split, paced and sent."""
