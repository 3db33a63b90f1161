"""The Crowdsite web site."""
