"""The untrusted search for certificates. A fault here can cost a proof, never make a false one."""
