"""From a polar ping to a denoised top-down picture and its background."""
