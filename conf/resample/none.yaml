# The training rows as they are
{}
