"""What a utility function says of a market: choice shares and willingness to pay."""
