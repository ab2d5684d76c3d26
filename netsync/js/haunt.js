// The entry of Haunt's browser client.
export {};
