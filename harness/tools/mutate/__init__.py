"""`mutate`: small changes to a program, and whether its cases notice them."""
