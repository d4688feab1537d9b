# Every column
{}
