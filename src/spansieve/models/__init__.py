"""The torch network: an encoder, word features and a head."""
